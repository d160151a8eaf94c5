"""The process that runs every trigger on one asyncio loop."""
