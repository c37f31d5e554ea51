"""What a skill's runs add up to over time: its history, its standing, advice and alerts."""
