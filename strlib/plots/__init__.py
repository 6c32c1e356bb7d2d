"""Figures. Each function draws and returns its axes; `Study.show` captions and saves them."""
