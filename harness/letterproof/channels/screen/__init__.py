"""Full-screen programs, judged by what a person sees."""
