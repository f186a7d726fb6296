"""What several learners share. No learner lives here."""
