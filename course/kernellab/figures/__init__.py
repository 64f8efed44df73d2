"""The course's figures, a module for each notebook. They draw what the notebook has computed.

`canvas`, `plane` and `matrix` hold what they share.
"""
