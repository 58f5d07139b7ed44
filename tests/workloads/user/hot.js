// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Says "ready" once its functions have had time to be compiled, and spins until killed.
function hotLeaf(count) {
  let total = 0;
  for (let i = 0; i < count; i++) total = (total + i * i) | 0;
  return total;
}

function hotCaller() {
  return hotLeaf(100000) + 1;
}

for (let turn = 0; ; turn++) {
  hotCaller();
  if (turn === 500) require('fs').writeSync(1, 'ready\n');
}
