"""Squares of cells, each stored once: what planes and macrocell files hold."""
