"""Simulated memory as Python sees it: allocation, inspection, and the runtime's checked accesses."""
