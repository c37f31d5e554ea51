def split_bill(cents, people):
    return [cents // people] * people
