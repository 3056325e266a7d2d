"""Result folders, pages and figures. They show results and compute none."""
