// The scene to the left of `split`, and its blur to the right.
uniform sampler2D scene, blurred;
uniform float split;  // from 0 to 1
out vec4 color;

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  int column = int(split * float(textureSize(scene, 0).x));
  color = pixel.x < column ? texelFetch(scene, pixel, 0) : texelFetch(blurred, pixel, 0);
  if (pixel.x == column && column > 0) color = vec4(1.0);
}
