"""The typed intermediate representation: what front ends produce, and all that the rest knows
of a program.
"""
