"""Pillow's readers, corrected where they refuse or misread a file that viewers show."""
