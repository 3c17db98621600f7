"""What ``panel serve dashboard/app.py --address 127.0.0.1`` runs, once for each browser tab."""

from raingate_dashboard.shell import open_panel_session

open_panel_session().servable(title="Raingate")
