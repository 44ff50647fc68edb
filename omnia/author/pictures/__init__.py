"""Pictures of a world for its author, as SVG that needs no other file."""

from omnia.author.pictures.map import draw_map
from omnia.author.pictures.replies import Chart, Picture
from omnia.author.pictures.timeline import draw_timeline

__all__ = ["Chart", "Picture", "draw_map", "draw_timeline"]
