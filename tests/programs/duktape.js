// A little of each thing that scripts do. It never throws, since wasi/setjmp.h cannot unwind.

var seed = 1;
function random(limit) {
    seed = seed * 16807 % 2147483647;
    return seed % limit;
}

function times(count, make) {
    var items = [];
    for (var i = 0; i < count; i++)
        items.push(make(i));
    return items;
}

function digest(sum, text) {
    for (var i = 0; i < text.length; i++)
        sum = (sum << 5) - sum + text.charCodeAt(i) | 0;
    return sum;
}

function word() {
    return times(1 + random(3), function () {
        return "kmrst"[random(5)] + "aeiou"[random(5)];
    }).join("");
}

function Tree(depth) {
    this.weight = random(100);
    this.children = depth ? [new Tree(depth - 1), new Tree(depth - 1)] : [];
}

Tree.prototype.total = function () {
    return this.children.reduce(function (sum, child) { return sum + child.total(); }, this.weight);
};

function formula(depth) {
    if (!depth)
        return random(2) ? "x" : String(1 + random(9));
    return "(" + formula(depth - 1) + " " + "+-*^|"[random(5)] + " " + formula(depth - 1) + ")";
}

var tasks = {
    calls: function () {
        function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        return fibonacci(14 + random(3));
    },
    objects: function () {
        return new Tree(7).total();
    },
    sieve: function () {
        var composite = new Uint8Array(2000 + random(100)), count = 0;
        for (var n = 2; n < composite.length; n++) {
            if (composite[n])
                continue;
            count++;
            for (var multiple = n * n; multiple < composite.length; multiple += n)
                composite[multiple] = 1;
        }
        return count;
    },
    orbit: function () {
        var x = 1, y = 0, vx = 0, vy = 1 + random(100) / 1000, step = 0.01;
        for (var i = 0; i < 1000; i++) {
            var distance = Math.sqrt(x * x + y * y), pull = step / (distance * distance * distance);
            x += step * (vx -= x * pull);
            y += step * (vy -= y * pull);
        }
        return x.toFixed(9) + " " + y;
    },
    words: function () {
        var counts = {};
        times(150, word).join(" ").replace(/\b([kmr]\w)(\w*)/g, function (all, head, tail) {
            return tail + head.toUpperCase();
        }).split(/\s+/).forEach(function (w) { counts[w] = (counts[w] || 0) + 1; });
        return Object.keys(counts).sort(function (a, b) {
            return counts[b] - counts[a] || (a < b ? -1 : 1);
        }).slice(0, 6).join();
    },
    json: function () {
        var text = JSON.stringify(times(30, function (id) {
            return {id: id, name: word(), score: random(1e6) / 128, tags: times(2, word)};
        }));
        var good = JSON.parse(text).filter(function (row) { return row.score > 4000; });
        return good.length + " of " + Duktape.enc("base64", text).length;
    },
    compile: function () {
        return times(5, new Function("x", "return " + formula(6))).join();
    }
};

Object.keys(tasks).forEach(function (name) {
    var sum = 0, last;
    for (var round = 0; round < work; round++)
        sum = digest(sum, last = String(tasks[name]()));
    print(name + ": " + (sum >>> 0).toString(16) + ", last " + last);
});
