"""Turns users' methods into the interpreter's instructions. docs/compiler.md is the guide."""
