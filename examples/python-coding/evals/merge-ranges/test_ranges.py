import unittest

from ranges import merge_ranges


class MergeRangesTest(unittest.TestCase):
    def test_overlapping_ranges_become_one(self):
        self.assertEqual(merge_ranges([(10, 12), (9, 11)]), [(9, 12)])

    def test_a_range_inside_another_changes_nothing(self):
        self.assertEqual(merge_ranges([(9, 17), (10, 11)]), [(9, 17)])
