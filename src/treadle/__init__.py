"""Treadle keeps coding agents working with nobody watching."""
