"""The rules that apply to expressions once they are typed: conversion, initialisation and overloading.

These are one knot in C++: a conversion may call a constructor, which is chosen by ranking conversions.
"""
