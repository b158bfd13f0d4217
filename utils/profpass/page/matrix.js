// The communication matrix: who sent how much to whom.

function showMatrix() {
  const {side, ranks_per_cell: step, ranks, cells, unplaced_bytes: unplaced} = data.matrix ?? {};
  if (!cells?.length) return;
  const MARGIN = 52, BYTES = 2, MESSAGES = 3;
  const grid = new Map(cells.map(cell => [cell[0] * side + cell[1], cell]));
  const who = number => step === 1 ? `rank ${number}` :
      `ranks ${number * step}–${Math.min(ranks, (number + 1) * step) - 1}`;
  const describe = (from, to) => {
    const cell = grid.get(from * side + to);
    return `${who(from)} to ${who(to)}: ` +
        (cell ? `${bytes(cell[BYTES])} in ${several(cell[MESSAGES], 'message')}` : 'nothing');
  };
  let figure = BYTES, size = 0, cursor = null;

  const canvas = element('canvas', {tabindex: 0, role: 'img',
    'aria-label': 'Communication matrix. The arrow keys move among its cells.'});
  const caption = element('p', {class: 'faint', role: 'status'});
  const toggle = element('button', {onclick: () => {
    figure = BYTES + MESSAGES - figure;
    draw();
  }});
  const heaviest = element('div');
  const left = element('div', {}, element('div', {class: 'bar'}, toggle), canvas, caption);
  section('matrix', 'Communication', element('div', {class: 'columns'}, left, heaviest),
      faint('Point-to-point and one-sided traffic; senders are rows, and receivers are columns.' +
          (unplaced ? ` ${bytes(unplaced)} more went to ranks that were not recorded.` : '')));

  function draw() {
    const most = largest(cells.map(cell => cell[figure])) || 1;
    size = Math.min((Math.min(left.clientWidth, 460) - MARGIN) / side, 64);
    const pen = clearCanvas(canvas, MARGIN + size * side + 16, 22 + size * side);
    const gap = size > 8 ? 1 : 0;
    pen.fillStyle = colour('page');
    pen.fillRect(MARGIN, 20, size * side, size * side);
    pen.fillStyle = colour('accent');
    for (const cell of cells) {
      pen.globalAlpha = 0.15 + 0.85 * cell[figure] / most;
      pen.fillRect(MARGIN + cell[1] * size, 20 + cell[0] * size, size - gap, size - gap);
    }
    pen.globalAlpha = 1;
    pen.fillStyle = pen.strokeStyle = colour('faint');
    for (let i = 0; i < side; i += Math.ceil((ranks > 100 ? 56 : 24) / size)) {
      pen.textAlign = 'right';
      pen.fillText(i * step, MARGIN - 6, 20 + (i + 0.5) * size);
      pen.textAlign = 'center';
      pen.fillText(i * step, MARGIN + (i + 0.5) * size, 10);
    }
    pen.strokeStyle = colour('warn');
    pen.lineWidth = 2;
    if (cursor) pen.strokeRect(MARGIN + cursor[1] * size, 20 + cursor[0] * size, size, size);
    toggle.textContent = `Shade by ${figure === BYTES ? 'messages' : 'bytes'}`;
    caption.textContent = cursor ? describe(...cursor) :
        `The strongest shade is ${figure === BYTES ? bytes(most) : several(most, 'message')}.`;
    const top = [...cells].sort((a, b) => b[figure] - a[figure]).slice(0, 12);
    heaviest.replaceChildren(element('h3', {}, 'The heaviest'), table(['pair', 'bytes', 'messages'],
        top.map(cell => [`${who(cell[0])} to ${who(cell[1])}`, bytes(cell[BYTES]), count(cell[MESSAGES])])));
  }

  addTip(canvas, (x, y) => {
    const at = [(y - 20) / size, (x - MARGIN) / size].map(Math.floor);
    return at.every(number => number >= 0 && number < side) && describe(...at);
  });
  canvas.onkeydown = event => {
    const way = {ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1]}[event.key];
    if (!way) return;
    event.preventDefault();
    cursor = (cursor ?? [0, 0]).map((at, i) => Math.max(0, Math.min(side - 1, at + way[i])));
    draw();
  };
  onRestyle(draw);
}
