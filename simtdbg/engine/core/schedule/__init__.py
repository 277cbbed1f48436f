"""Decides what runs when: launches, blocks, time slices and livelock."""
