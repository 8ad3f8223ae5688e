"""Lags, transfer entropy and storage."""
