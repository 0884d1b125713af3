"""Times gpuprim, a copy and torch Inductor on the same problems."""
