import unittest

from durations import parse_duration


class ParseDurationTest(unittest.TestCase):
    def test_one_unit(self):
        self.assertEqual(parse_duration("45s"), 45)

    def test_units_add_up(self):
        self.assertEqual(parse_duration("1h30m"), 5400)
