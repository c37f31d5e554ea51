import re

SECONDS = {"h": 3600, "m": 60, "s": 1}


def parse_duration(text):
    number, unit = re.match(r"(\d+)([hms])", text).groups()
    return int(number) * SECONDS[unit]
