"""The engine's access to a course's content: its outline, its exercises and its catalogue of mistakes."""
