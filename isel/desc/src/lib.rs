//! What a dagsmith target declares, and what follows from it.
