// Binning: a workgroup adds the pieces of one span to the lists of the rows of tiles they touch.
//
// This is the second half of a counting sort. Set-up has counted what each span adds to each row, so
// the host has given each a part of the list. There are no atomics, and every list is in order.

#include "common.glsl"

uniform int rows;  // Of tiles.

readonly buffer Boxes { ivec2 boxes[]; };   // The ranges of columns and rows of each piece.
readonly buffer Spans { Span spans[]; };
readonly buffer Places { int places[]; };   // Where each part starts, as [span][row].
writeonly buffer Lists { ivec2 lists[]; };

shared int next[MAX_ROWS];  // Where the span's next entry goes, for each row.

void main() {
    for (int row = 0; row < rows; row += LANES) next[row + LANE] = places[GROUP * rows + row + LANE];
    subgroupBarrier();
    Span span = spans[GROUP];
    for (int piece = span.start; piece < span.end; piece++) {
        ivec2 box = boxes[piece], touched = tile_rows(box.y);
        for (int row = touched.x; row < touched.y; row++) {
            lists[next[row]++] = list_entry(piece, box.x, unpair(box.y) - row * TILE.y);
        }
    }
}
