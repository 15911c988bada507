// Preloaded into a daemon's threads, to set its machine's clock wrong by HYPHA_TEST_SKEW_MS.
const trueNow = Date.now;
const skew = Number(process.env.HYPHA_TEST_SKEW_MS);
Date.now = () => trueNow() + skew;
