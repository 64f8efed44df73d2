"""Sliders: live ones that redraw in the kernel, and static ones with prerendered frames."""
