"""The HTTP front end: Jev's wire, the native routes and the page."""
