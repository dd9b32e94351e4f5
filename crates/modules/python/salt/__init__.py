"""The parts of Salt's library that a site's modules usually import, on top of Saltire."""
