"""Talking to the engine: the channel, and the requests that go over it."""
