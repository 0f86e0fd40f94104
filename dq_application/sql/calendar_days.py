"""A Java pattern for the texts that name a real day, for databases whose casts take 30 February for a day in March."""

_ANY_YEAR = "(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31"
LEAP_YEAR = "[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00"

REAL_DAY = f"(?:[0-9]{{4}}-(?:{_ANY_YEAR})|(?:{LEAP_YEAR})-02-29)"
"""As yyyy-MM-dd."""
