"""Mutation-based fault localization: search for small changes that make a student's function pass."""
