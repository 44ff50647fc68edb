"""What code can tell from prose with no model: whom it names, and how private each stretch is."""
