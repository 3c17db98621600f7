"""Files to records: formats, units, checks and PET."""
