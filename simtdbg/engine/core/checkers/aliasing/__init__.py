"""Finds reads that see a store made through another name for the same memory."""
