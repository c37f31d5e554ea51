"""The portfolio is what a skill's runs add up to: its history, status, advice and alerts."""
