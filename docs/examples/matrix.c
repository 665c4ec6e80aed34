typedef struct { int cell[8][8]; } Matrix;

void clear(Matrix *m);

/* Each local has the return slot on its own path. */
Matrix scaled(int factor) {
  Matrix plain;
  clear(&plain);
  if (factor == 0) return plain;
  for (int i = 0; i < 8; i++) plain.cell[i][i] = factor;
  if (factor > 0) return plain;
  Matrix marked = {{{-1}}};
  return marked;
}

/* Both are live at the choice, so one copy must stay. */
Matrix either(int which) {
  Matrix first = {{{1}}}, second = {{{2}}};
  return which ? first : second;
}
