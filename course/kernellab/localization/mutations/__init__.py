"""Mutation operators. Each mutation has a cost, which is higher for a rarer mistake."""
