"""The figures. Each is an SVG at a journal's column width, with the table behind it."""
