"""Names, types, overloads and templates: from tokens to the typed tree of `tree.py`.

C++ is mutually recursive, so these modules import each other as modules and use each other only in calls.
"""
