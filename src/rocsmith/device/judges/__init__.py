"""Judging the events of one process. A judge handles the event NAME in its method `on_NAME`."""
