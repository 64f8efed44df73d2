"""Generate what students get: release/, the portable notebooks, the wheel and the site."""
