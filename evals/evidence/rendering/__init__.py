"""Sheets, documents, decks, PDFs and images are turned into what a judge can be shown."""
