"""Render grades as a terminal table, feedback pages, and class and term reports."""
