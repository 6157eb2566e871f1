"""Requests sent to a server."""
