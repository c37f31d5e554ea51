import unittest

from bills import split_bill


class SplitBillTest(unittest.TestCase):
    def test_an_even_bill_gives_equal_shares(self):
        self.assertEqual(split_bill(900, 3), [300, 300, 300])

    def test_no_cent_is_lost(self):
        self.assertEqual(split_bill(1001, 3), [334, 334, 333])
