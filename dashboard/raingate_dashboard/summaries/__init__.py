"""Tables, tiles and sentences that pages and reports share. Nothing here imports Panel."""
