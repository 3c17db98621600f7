"""A page driven without a browser. Slow work is then done on the spot."""

import html

import panel as pn
import panel_material_ui as pmui
from param.parameterized import edit_constant

from raingate_dashboard.ui.layout import Text
from raingate_dashboard.ui.views import refresh


class Page:
    def __init__(self, module, workspace):
        self.view = pn.Column(module.view(workspace))

    def all(self, kind):
        for _ in range(3):  # a part that has just been built may hold others
            refresh(self.view)
        return self.view.select(kind)

    def open_tab(self, position):
        self.all(pmui.TabMenu)[0].active = position

    def control(self, label):
        return next(widget for widget in self.all(pn.widgets.WidgetBase) if widget.label.startswith(label))

    def type(self, label, words):
        """With no Enter."""
        box = self.control(label)
        with edit_constant(box):
            box.value_input = words

    def choose(self, label, value):
        self.control(label).value = value

    @property
    def words(self):
        return html.unescape(" ".join(pane.object for pane in self.all(Text) if pane.visible))
