// tk_bmp_r8. A picture is never worth a run, so trouble gets only a message.

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/toolkit/gpucapi.h"

enum { kColours = 256, kHeaderBytes = 54 + 4 * kColours };

struct Palette {
  int count;
  int stops[kColours][3];
};

static const struct Palette kGrey = {2, {{0, 0, 0}, {255, 255, 255}}};

// Returns what is wrong with the line, or NULL.
static const char* add_stop(struct Palette* palette, char* line) {
  int rgb[3];
  char more = 0;
  line[strcspn(line, "#")] = 0;
  for (char* mark = line; (mark = strpbrk(mark, ",;")) != NULL;) *mark = ' ';
  if (sscanf(line, " %c", &more) != 1) return NULL;
  if (sscanf(line, "%4d %4d %4d %c", &rgb[0], &rgb[1], &rgb[2], &more) != 3 || ((rgb[0] | rgb[1] | rgb[2]) & ~255))
    return "expected red, green and blue, as whole numbers from 0 to 255";
  if (palette->count == kColours) return "a palette has at most 256 colours";
  memcpy(palette->stops[palette->count++], rgb, sizeof rgb);
  return NULL;
}

static struct Palette read_palette(const char* path) {
  FILE* file = fopen(path, "r");
  if (file == NULL) {
    fprintf(stderr, "tk_bmp_r8: %s: %s; using grey\n", path, strerror(errno));
    return kGrey;
  }
  struct Palette palette = {0};
  const char* fault = NULL;
  int number = 0;
  for (char line[1024]; fault == NULL && fgets(line, sizeof line, file) != NULL; ++number)
    fault = add_stop(&palette, strncmp(line, "\xef\xbb\xbf", 3) == 0 ? line + 3 : line);
  fclose(file);
  if (fault == NULL && palette.count < 2) fault = "a palette has at least 2 colours, one on a line";
  if (fault != NULL) fprintf(stderr, "tk_bmp_r8: %s:%d: %s; using grey\n", path, number, fault);
  return fault == NULL ? palette : kGrey;
}

static void put_word(FILE* file, uint32_t word) {
  for (int shift = 0; shift < 32; shift += 8) fputc((int)(word >> shift & 255), file);
}

static void put_header(FILE* file, uint32_t width, uint32_t height, uint32_t pixel_bytes) {
  const uint32_t one_plane_of_8_bits = 8 << 16 | 1;
  const uint32_t pixels_a_metre = 2835;
  const uint32_t words[] = {kHeaderBytes + pixel_bytes,
                            0,
                            kHeaderBytes,
                            40,
                            width,
                            height,
                            one_plane_of_8_bits,
                            0,
                            pixel_bytes,
                            pixels_a_metre,
                            pixels_a_metre,
                            kColours,
                            kColours};
  fputs("BM", file);
  for (size_t i = 0; i < sizeof words / sizeof *words; ++i) put_word(file, words[i]);
}

static void put_colours(FILE* file, const struct Palette* palette) {
  for (int colour = 0; colour < kColours; ++colour) {
    const int stop = colour * (palette->count - 1) / 255;
    const int beyond = colour * (palette->count - 1) % 255;
    const int* low = palette->stops[stop];
    const int* high = palette->stops[beyond > 0 ? stop + 1 : stop];
    for (int channel = 2; channel >= 0; --channel)
      fputc((low[channel] * (255 - beyond) + high[channel] * beyond + 127) / 255, file);
    fputc(0, file);
  }
}

// Not a Number gets the first.
static int colour_of(double value, double fmin, double fmax) {
  const double place = (value - fmin) / (fmax - fmin) * kColours;
  if (place >= kColours) return kColours - 1;
  return place > 0 ? (int)place : 0;
}

void tk_bmp_r8(int nx, int ny, float* f, int mul, float fmax, float fmin, char* filename, char* palette) {
  if (nx < 1 || ny < 1 || mul < 1 || f == NULL || filename == NULL) {
    fputs("tk_bmp_r8: nx, ny and mul must be at least 1, and f and filename not NULL\n", stderr);
    return;
  }
  const int64_t stride = ((int64_t)nx * mul + 3) / 4 * 4;
  if ((double)stride * ny * mul > INT32_MAX - kHeaderBytes) {
    fprintf(stderr, "tk_bmp_r8: %d x %d cells, magnified %d times, are more than a BMP's 2 GiB\n", nx, ny, mul);
    return;
  }
  const struct Palette colours = palette == NULL ? kGrey : read_palette(palette);
  unsigned char* row = calloc(stride, 1);
  FILE* file = row == NULL ? NULL : fopen(filename, "wb");
  if (file != NULL) {
    put_header(file, nx * mul, ny * mul, stride * ny * mul);
    put_colours(file, &colours);
    for (int64_t jy = 0; jy < ny; ++jy) {
      for (int64_t jx = 0; jx < nx; ++jx) memset(row + jx * mul, colour_of(f[nx * jy + jx], fmin, fmax), mul);
      for (int copy = 0; copy < mul; ++copy) fwrite(row, 1, stride, file);
    }
  }
  const int failed = file == NULL || ferror(file);
  if ((file != NULL && fclose(file) != 0) || failed) fprintf(stderr, "tk_bmp_r8: %s: %s\n", filename, strerror(errno));
  free(row);
}
